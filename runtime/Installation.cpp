#include "runtime/Installation.h"
#include "runtime/Error.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>
#include <ranges>

namespace het::runtime {

namespace fs = std::filesystem;

std::string findInstalledFile(std::string_view Name,
                              std::string_view LibraryDir) {
  std::error_code Missing;
  auto Has = [&](const fs::path &Folder) {
    return !Folder.empty() && fs::exists(Folder / Name, Missing);
  };
  if (Has(LibraryDir))
    return fs::path(LibraryDir) / Name;

  // The program itself has no name here, and may lie anywhere.
  Dl_info Symbol{};
  link_map *Own = nullptr;
  if (dladdr1(reinterpret_cast<void *>(findInstalledFile), &Symbol,
              reinterpret_cast<void **>(&Own), RTLD_DL_LINKMAP))
    if (fs::path Library = Own->l_name;
        Library.filename().string().starts_with("libhet.so") &&
        Has(Library.parent_path() / "het"))
      return Library.parent_path() / "het" / Name;

  const char *Searched = secure_getenv("PATH");
  for (auto Each :
       std::views::split(std::string_view(Searched ? Searched : ""), ':'))
    if (fs::path Folder = std::string_view(Each); Folder.is_absolute())
      if (Folder = fs::canonical(Folder / "hetcc", Missing).parent_path() /
                   "../lib/het";
          Folder.is_absolute() && Has(Folder))
        return Folder / Name;
  return "";
}

void requireSameRuntime(void *Library) {
  void *Called = dlsym(RTLD_DEFAULT, "het_error_message");
  if (!Called)
    Called = dlsym(Library, "het_error_message");
  if (Called && Called != reinterpret_cast<void *>(het_error_message))
    throw Error(HET_ERROR_NO_IMAGE,
                "hetcc's standard kernels cannot reach the runtime inside this "
                "program; link libhet.a with -rdynamic, or use libhet.so");
}

} // namespace het::runtime
