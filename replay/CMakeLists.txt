add_folder_library(replay analysis)
target_protocol(replay protocol)
add_helper(clcap-worker worker replay)
