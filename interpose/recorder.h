/* This process's recording: its settings, its file, and what to do when that file fails. */
#ifndef INTERPOSE_RECORDER_H
#define INTERPOSE_RECORDER_H

#include "base/settings.h"
#include "format/writer.h"

/* Read when the library loads, and constant from then on. */
extern struct settings settings;

/* At the program's first OpenCL call. False if nothing is to be recorded. */
bool recorder_attach(void);

/* False once recording has stopped, for whatever reason. */
bool recorder_active(void);

/* Whether the delay has passed and the signal has come, if either was asked for. */
bool recorder_started(void);

/* Creates the file if need be, and holds the writer (see writer_hold). Null if recording has stopped. */
struct writer *recorder_begin(void);

/* Ends the hold. With `flush`, all that was written then survives a crash. */
void recorder_end(struct writer *writer, bool flush);

/* One record that refers to no blob. */
void recorder_write(enum block_kind kind, uint64_t number, const void *message, bool flush);

/* Stops recording and says why, once. The program goes on. */
void recorder_fail(const char *reason);

/* Stops recording if `pointer` is null, and returns it. */
void *recorder_need(void *pointer);

/* After each call that ended: gives --last its chance to drop old ones. */
void recorder_call_ended(void);

/* Tells the launcher, if there is one: a REPORT_ word, and a detail or "". */
void recorder_report(const char *word, const char *detail);

/* Nanoseconds since the library loaded. */
uint64_t recorder_time(void);

uint32_t recorder_thread(void);

#endif
