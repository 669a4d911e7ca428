file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(clcap ${sources})
target_link_libraries(clcap PRIVATE replay viewer)
install(TARGETS clcap DESTINATION bin)
