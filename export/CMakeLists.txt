add_folder_library(export replay)
