# Writes the FILES to OUTPUT as the table that document.h declares.
set(text "#include \"viewer/page/document.h\"\n\nconst struct asset PAGE_ASSETS[] = {\n")
foreach(path ${FILES})
    get_filename_component(name ${path} NAME)
    file(READ ${path} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND text "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}    {0}};\n")
