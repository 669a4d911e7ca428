find_library(OPENCL OpenCL REQUIRED)
add_executable(histogram histogram/histogram.c)
target_link_libraries(histogram PRIVATE ${OPENCL})
set_target_properties(histogram PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
