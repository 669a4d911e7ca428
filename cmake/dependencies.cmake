find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(JSON_C REQUIRED IMPORTED_TARGET json-c)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
find_program(PROTOC protoc-c REQUIRED)
foreach(header CL/cl_layer.h uthash.h xxhash.h)
    string(MAKE_C_IDENTIFIER ${header} name)
    find_path(${name}_FOLDER ${header} REQUIRED)
    include_directories(SYSTEM ${${name}_FOLDER})
endforeach()

# Static, so that the preloaded library brings nothing into a program but itself.
find_library(ZSTD libzstd.a REQUIRED)
find_library(PROTOBUF_C libprotobuf-c.a REQUIRED)

# Without libclang, arguments have only the types that drivers tell.
file(GLOB llvm_roots /usr/lib/llvm-*)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
find_path(LLVM_ROOT include/clang-c/Index.h HINTS ${llvm_roots} PATHS /usr /usr/local)
if(LLVM_ROOT)
    find_library(LIBCLANG clang HINTS ${LLVM_ROOT}/lib)
    file(GLOB clang_folders ${LLVM_ROOT}/lib/clang/*/include)
    find_path(CLANG_HEADERS opencl-c-base.h HINTS ${clang_folders})
endif()

# Compiles a .proto file of the current folder into a target.
function(target_protocol target name)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${name})
    set(stem ${PROJECT_BINARY_DIR}/generated/${path})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
    add_custom_command(OUTPUT ${stem}.pb-c.c ${stem}.pb-c.h
        COMMAND ${PROTOC} --c_out=${PROJECT_BINARY_DIR}/generated ${path}.proto
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        DEPENDS ${name}.proto ${PROJECT_SOURCE_DIR}/format/capture.proto)
    target_sources(${target} PRIVATE ${stem}.pb-c.c)
endfunction()

# Every folder's library but the preloaded one's.
add_library(tools INTERFACE)

# A static library of all the C files in the current folder.
function(add_folder_library target)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_library(${target} STATIC ${sources})
    target_link_libraries(${target} PUBLIC ${ARGN})
    if(NOT target STREQUAL interpose)
        target_link_libraries(tools INTERFACE ${target})
    endif()
endfunction()

# An executable that only clcap starts, of all the C files in a subfolder.
function(add_helper target folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    add_executable(${target} ${sources})
    target_link_libraries(${target} PRIVATE ${ARGN})
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HELPER_FOLDER})
    install(TARGETS ${target} DESTINATION ${HELPER_FOLDER})
endfunction()
