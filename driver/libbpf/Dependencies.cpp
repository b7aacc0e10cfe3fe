#include "driver/libbpf/Dependencies.h"
#include "driver/libbpf/Headers.h"

#include "clang/Basic/SourceManager.h"
#include "clang/Driver/Compilation.h"

using namespace llvm;

namespace het::libbpf {

/// The length of the word that \p Rules starts with. It may be zero.
static size_t wordLength(StringRef Rules) {
  size_t End = Rules.find_first_of(" \n");
  while (End != StringRef::npos && Rules.take_front(End + 1).ends_with("\\ "))
    End = Rules.find_first_of(" \n", End + 1);
  return std::min(End, Rules.size());
}

void Dependencies::add(StringRef Path, bool IsSystemHeader) {
  Read.try_emplace(sys::path::remove_leading_dotslash(Path).str(),
                   IsSystemHeader);
}

void Dependencies::add(const clang::SourceManager &Sources) {
  for (unsigned Index = 0; Index < Sources.local_sloc_entry_size(); ++Index) {
    const clang::SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(Index);
    if (!Entry.isFile())
      continue;
    const clang::SrcMgr::FileInfo &File = Entry.getFile();
    if (File.getContentCache().OrigEntry)
      add(File.getName(), isSystem(File.getFileCharacteristic()));
  }
}

void Dependencies::divert(clang::driver::Compilation &Plan, StringRef Scratch) {
  const opt::ArgList &Strings = Plan.getArgs();
  unsigned Count = 0;
  for (clang::driver::Command &Job : Plan.getJobs()) {
    opt::ArgStringList Words = Job.getArguments();
    auto *Flag = find(Words, StringRef("-dependency-file"));
    if (Words.end() - Flag < 2)
      continue;
    const char *Draft =
        Strings.MakeArgString(Scratch + "/" + Twine(Count++) + ".d");
    Drafts[std::exchange(Flag[1], Draft)].emplace_back(Draft);
    bool WantsSystem = is_contained(Words, StringRef("-sys-header-deps"));
    opt::ArgStringList Entries;
    for (const auto &[Path, IsSystemHeader] : Read)
      if (WantsSystem || !IsSystemHeader)
        Entries.push_back(Strings.MakeArgString("-fdepfile-entry=" + Path));
    Words.insert(Flag, Entries.begin(), Entries.end());
    Job.replaceArguments(std::move(Words));
  }
}

Error Dependencies::write(const Headers &Files) const {
  for (const auto &[Destination, Paths] : Drafts) {
    std::string Kept;
    for (const std::string &Path : Paths) {
      auto Draft = MemoryBuffer::getFile(Path);
      if (!Draft)
        return createFileError(Path, Draft.getError());
      for (StringRef Rest = (*Draft)->getBuffer(); !Rest.empty();) {
        StringRef Word = Rest.take_front(std::max<size_t>(wordLength(Rest), 1));
        // -MP makes each file a target too.
        if (!Files.isTemporary(Word.rtrim(':')))
          Kept += Word;
        Rest = Rest.drop_front(Word.size());
      }
    }
    if (Error E = writeToOutput(Destination, [&](raw_ostream &OS) {
          OS << Kept;
          return Error::success();
        }))
      return E;
  }
  return Error::success();
}

} // namespace het::libbpf
