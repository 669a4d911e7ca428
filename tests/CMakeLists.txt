pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)
find_library(OPENCL OpenCL REQUIRED)
# The system's own Python, for which the distribution's PyOpenCL, NumPy and pytest are installed.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE tools interpose PkgConfig::CUNIT)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME unit COMMAND unit_tests)

# Each file in programs/ is an OpenCL program to record; each in layers/, a library that injects a fault.
file(GLOB programs CONFIGURE_DEPENDS programs/*.c)
foreach(source ${programs})
    cmake_path(GET source STEM name)
    add_executable(program_${name} ${source})
    target_link_libraries(program_${name} PRIVATE -Wl,--as-needed ${OPENCL} m Threads::Threads ${CMAKE_DL_LIBS})
    set_target_properties(program_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
endforeach()
file(GLOB layers CONFIGURE_DEPENDS layers/*.c)
foreach(source ${layers})
    cmake_path(GET source STEM name)
    add_library(layer_${name} MODULE ${source})
    target_link_libraries(layer_${name} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(layer_${name} PROPERTIES OUTPUT_NAME ${name} PREFIX "" C_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/layers)
endforeach()

# Whole runs on real drivers. A sanitizer build runs those marked for it; the slow ones run on demand.
file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(suite ${suites})
    string(REGEX REPLACE "test_(.*)\\.py" "\\1" name ${suite})
    add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B -m pytest ${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 5 TIMEOUT 3600
                         ENVIRONMENT "CLCAP_TEST_BUILD=${PROJECT_BINARY_DIR};CLCAP_TEST_SANITIZE=${CLCAP_SANITIZE}")
endforeach()

# Each file in fuzz/ is a libFuzzer target: see scripts/fuzz. Other builds only compile them.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
foreach(source ${fuzzers})
    cmake_path(GET source STEM name)
    if(CLCAP_SANITIZE MATCHES fuzzer)
        add_executable(fuzz_${name} ${source})
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
        set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fuzz)
    else()
        add_library(fuzz_${name} OBJECT ${source})
    endif()
    target_link_libraries(fuzz_${name} PRIVATE tools)
endforeach()
