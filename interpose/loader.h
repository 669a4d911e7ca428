/* This library's place among the others in the process. */
#ifndef INTERPOSE_LOADER_H
#define INTERPOSE_LOADER_H

/* A dlsym handle for the OpenCL library that the program would have used without clcap, or null. */
void *loader_find(void);

bool loader_preloaded_us(void);

/* For a preload, at start-up: arranges to see the calls of a program that opens OpenCL itself, and starts
 * the program again if Oclgrind's wrapper has put its library ahead of this one. */
void loader_take_position(char **arguments);

/* Whether a file is this library or an OpenCL loader. */
bool loader_is_plumbing(const char *path);

#endif
