cmake_minimum_required(VERSION 4.4)
project(clcap VERSION 0.1.1 DESCRIPTION "Capture and replay debugger for OpenCL kernels" LANGUAGES C)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16 OR
        CMAKE_C_COMPILER_ID STREQUAL Clang AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
    message(FATAL_ERROR "clcap needs GCC 16 or Clang 22, or later, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_ID} "
                        "${CMAKE_C_COMPILER_VERSION}. Remove ${PROJECT_BINARY_DIR}, and name another compiler in CC.")
endif()

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
option(CLCAP_TESTS "Build the tests" OFF)
set(CLCAP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree is laid out as an installation is, so that the parts find one another in the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(HELPER_FOLDER lib/clcap)
# Else CMake pads a run path with an empty entry, which the dynamic linker takes for the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

add_compile_definitions(_GNU_SOURCE CLCAP_VERSION="${PROJECT_VERSION}" CLCAP_LIBRARY_FOLDER="lib")
add_compile_options(-Wall -Wextra -Wshadow -Wmissing-prototypes -ffunction-sections
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/generated)
if(CLCAP_SANITIZE)
    add_compile_options(-fsanitize=${CLCAP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${CLCAP_SANITIZE})
endif()

include(cmake/dependencies.cmake)
file(GLOB parts CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM parts tests/CMakeLists.txt)
foreach(part ${parts})
    cmake_path(GET part PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
if(CLCAP_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
include(cmake/packaging.cmake)
