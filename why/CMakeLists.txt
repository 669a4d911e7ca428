add_folder_library(why replay viewer)
