add_executable(bpf-translator
  Confine.cpp Flow.cpp HardFloats.cpp Hoist.cpp Lift.cpp Main.cpp Optimize.cpp Translate.cpp
  ../bytecode/Instruction.cpp)
set_target_properties(bpf-translator PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/het)
target_include_directories(bpf-translator SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_precompile_headers(bpf-translator PRIVATE
  <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <llvm/IR/PassManager.h> <map>)
target_link_libraries(bpf-translator PRIVATE LLVM)
install(TARGETS bpf-translator DESTINATION lib/het)
