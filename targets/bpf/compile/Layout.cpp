// BPF's back end cannot reverse a branch once it has chosen its instructions,
// so the order of the blocks decides which way falls through. This step puts
// each block's likely successor right after it.
//
//   if r1 > 0 goto +1                 if r1 <= 0 goto done
//   goto done

#include "targets/bpf/compile/Steps.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace het::bpf {

void layOutBlocks(Function &F) {
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  BranchProbabilityInfo Chances(F, Loops, nullptr, &Dominators);
  SetVector<BasicBlock *> Order;
  auto Follows = [&](BasicBlock *Block, BasicBlock *Next) {
    if (Block->getSingleSuccessor())
      return all_of(predecessors(Next), [&](BasicBlock *From) {
        return Order.contains(From) || Dominators.dominates(Next, From);
      });
    return Chances.getEdgeProbability(Block, Next) > BranchProbability(3, 5);
  };
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
    while (Order.insert(Block))
      if (auto Next = find_if(successors(Block),
                              [&](BasicBlock *S) { return Follows(Block, S); });
          Next != succ_end(Block))
        Block = *Next;
  }
  for (auto [Before, Block] : zip(Order, drop_begin(Order)))
    Block->moveAfter(Before);
}

} // namespace het::bpf
