/* What the launcher and the library agree on for one recording: its number, its file names, and the
 * variables that it sets. Strings are the caller's to free, and null when out of memory. */
#ifndef BASE_RUN_H
#define BASE_RUN_H

#include <stdint.h>

/* A recording's number is the time at which it started, in nanoseconds since 1970. */
uint64_t run_start(void);

/* From CLCAP_RUN, or 0. */
uint64_t run_inherited(void);
void run_export(uint64_t run);

/* PROGRAM.clcap, or PROGRAM-2.clcap and so on: the first that does not exist. */
char *run_fresh_name(const char *program);

/* "a/b.clcap" and "x" give "a/b.x.clcap". */
char *run_tagged_name(const char *path, const char *tag);

/* `path`, tagged "rankN" in a process that MPI or Slurm started. */
char *run_ranked_name(const char *path);

/* Where --last builds the next version of `path`. */
char *run_temporary_name(const char *path, uint64_t run);

char *run_absolute_path(const char *path);

/* Puts `item` first in a variable that lists paths, unless it is there. */
void run_prepend(const char *variable, const char *item);

/* Turns off the binary caches that programs keep; those that cannot be turned off go to `empty_folder`. */
void run_bypass_caches(const char *empty_folder);

#endif
