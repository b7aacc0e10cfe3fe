foreach(user het_compiler het_runtime)
  target_sources(${user} PRIVATE Format.cpp Link.cpp Object.cpp ObjectBtf.cpp
    Instruction.cpp Profile.cpp ProfileFile.cpp Analysis.cpp Check.cpp Inventory.cpp)
endforeach()
target_sources(het_runtime PRIVATE Host.cpp)
