target_sources(het_compiler PRIVATE
  compile/Atomics.cpp compile/Copies.cpp compile/Describe.cpp
  compile/EventTarget.cpp compile/Maps.cpp compile/Program.cpp
  compile/Reservations.cpp compile/Stack.cpp compile/Unsupported.cpp)
target_sources(het_runtime PRIVATE
  device/Api.cpp device/Attach.cpp device/KernelTypes.cpp device/Map.cpp
  device/Embedded.cpp device/Foreign.cpp device/LinuxObject.cpp device/UserSpace.cpp
  device/Program.cpp device/Resource.cpp ../device/Rejection.cpp)
