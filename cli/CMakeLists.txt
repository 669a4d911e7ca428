file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(clcap ${sources})
target_link_libraries(clcap PRIVATE tools)
install(TARGETS clcap DESTINATION bin)
