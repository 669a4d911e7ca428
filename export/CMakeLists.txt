pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
add_folder_library(export replay viewer PkgConfig::ZLIB)
