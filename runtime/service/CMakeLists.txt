target_sources(het_runtime PRIVATE
  Channel.cpp Connection.cpp DmaDevice.cpp Protocol.cpp ServiceDevice.cpp
  SvaDevice.cpp)
