/* The empty cache folder for CLCAP_FRESH_BUILDS, where there is no launcher to make and remove it. */
#ifndef INTERPOSE_CACHES_H
#define INTERPOSE_CACHES_H

/* When the library loads: the first process of a run makes the folder, and knows it again after an exec. */
void caches_bypass(void);
void caches_recognize(void);

/* Removes the folder, in the process that made it. */
void caches_remove(void);

#endif
