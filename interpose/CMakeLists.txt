add_folder_library(interpose base)

add_library(clcap_library SHARED exports.c)
set_target_properties(clcap_library PROPERTIES OUTPUT_NAME clcap LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      INSTALL_RPATH "$ORIGIN/clcap/alias")
target_link_libraries(clcap_library PRIVATE interpose)
# It is never unloaded, since drivers keep its callbacks. The old kind of run path outranks LD_LIBRARY_PATH.
target_link_options(clcap_library PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:--disable-new-dtags
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS clcap_library DESTINATION lib)

# Links that let the library answer to the loader's names: see docs/architecture.md.
foreach(link loader/libOpenCL.so loader/libOpenCL.so.1 loader/libclcap.so alias/libOpenCL.so)
    cmake_path(APPEND HELPER_FOLDER ${link} OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    file(CREATE_LINK ../../libclcap.so ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endforeach()
