# Several workers as one server: membership, ownership and relaying.
add_library(lockstep_cluster
  cluster.cc delivery.cc inbox.cc input_message.cc membership.cc owners.cc partition_manager.cc
  peers.cc relay_call.cc relay_stream.cc restore.cc shared_keys.cc)
target_link_libraries(lockstep_cluster PUBLIC lockstep_server)
