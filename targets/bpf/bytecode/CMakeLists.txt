target_sources(het_common PRIVATE Format.cpp Link.cpp Object.cpp ObjectBtf.cpp
  Instruction.cpp Profile.cpp ProfileFile.cpp Analysis.cpp Check.cpp Inventory.cpp)
target_sources(het_runtime PRIVATE Host.cpp)
