/* Removing folders, apart from places.h since the preloaded library needs it too. */
#ifndef BASE_TREE_H
#define BASE_TREE_H

/* Removes what it can of a folder and its contents. Links are not followed. */
void remove_tree(const char *path);

#endif
