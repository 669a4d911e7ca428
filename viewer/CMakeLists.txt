pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
add_folder_library(viewer analysis PkgConfig::JSON_C PkgConfig::PNG PkgConfig::ZLIB)

# The page: its C, and its HTML, CSS and JavaScript as a table of bytes.
file(GLOB page_sources CONFIGURE_DEPENDS page/*.c)
file(GLOB assets CONFIGURE_DEPENDS assets/*.html assets/*.css assets/*.js)
set(table ${PROJECT_BINARY_DIR}/generated/page_assets.c)
set(rows "")
foreach(path ${assets})
    cmake_path(GET path FILENAME name)
    string(APPEND rows "    {\"${name}\", (const char *)(const unsigned char[]){\n#embed <${name}> suffix(, 0)\n    }},\n")
endforeach()
file(CONFIGURE OUTPUT ${table} @ONLY
     CONTENT "#include \"viewer/page/document.h\"\n\nconst struct asset PAGE_ASSETS[] = {\n@rows@    {}};\n")
set_source_files_properties(${table} PROPERTIES COMPILE_OPTIONS --embed-dir=${CMAKE_CURRENT_SOURCE_DIR}/assets)
target_sources(viewer PRIVATE ${page_sources} ${table})
