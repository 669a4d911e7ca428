add_folder_library(viewer analysis PkgConfig::JSON_C PkgConfig::PNG)
