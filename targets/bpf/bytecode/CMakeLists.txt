foreach(user het_compiler het_runtime)
  target_sources(${user} PRIVATE Instruction.cpp Profile.cpp ProfileFile.cpp)
endforeach()
