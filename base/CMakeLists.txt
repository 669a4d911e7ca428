add_folder_library(base format ${CMAKE_DL_LIBS})
