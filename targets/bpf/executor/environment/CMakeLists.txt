target_sources(het_runtime PRIVATE
  Event.cpp HashMap.cpp Helpers.cpp Instance.cpp Invocation.cpp Limits.cpp Map.cpp
  MapHelpers.cpp MapKinds.cpp ObjectFile.cpp Packet.cpp PacketHelpers.cpp
  Program.cpp SystemHelpers.cpp TextHelpers.cpp)
