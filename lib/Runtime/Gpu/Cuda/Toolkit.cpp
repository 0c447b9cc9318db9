//===- Toolkit.cpp - Where NVIDIA's libraries lie -------------------------===//

#include "Runtime/Gpu/Cuda/Toolkit.h"

#include <algorithm>
#include <dlfcn.h>
#include <filesystem>
#include <mutex>

using namespace tensor_opt::runtime;
using Folders = std::vector<std::string>;
namespace fs = std::filesystem;

static std::mutex mutex;
static auto &given = *new Folders;

void cuda::addPackageFolder(std::string folder) {
  std::lock_guard lock(mutex);
  given.push_back(std::move(folder));
}

/// CUDA 13's wheels share the folder `cu13`. Each of CUDA 12's has its own.
static Folders getWheelFolders() {
  std::unique_lock lock(mutex);
  Folders packages = given;
  lock.unlock();
  std::error_code ignored;
  if (Dl_info own; dladdr(&mutex, &own))
    for (fs::path above = fs::absolute(own.dli_fname, ignored);
         above.has_relative_path(); above = above.parent_path())
      if (above.filename() == "tensor_opt")
        packages.push_back(above.parent_path() / "nvidia");

  Folders folders;
  for (const std::string &package : packages) {
    auto first = std::ssize(folders);
    for (const fs::directory_entry &wheel :
         fs::directory_iterator(package, ignored))
      folders.push_back(wheel.path());
    std::sort(folders.begin() + first, folders.end());
  }
  return folders;
}

static Folders getNamedFolders() {
  Folders folders;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *folder = std::getenv(variable); folder && *folder)
      folders.emplace_back(folder);
  return folders;
}

Folders cuda::getToolkitFolders() {
  Folders folders = getNamedFolders();
  for (std::string &wheel : getWheelFolders())
    folders.push_back(std::move(wheel));
  folders.insert(folders.end(),
                 {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"});
  return folders;
}

/// A process has one library of each name. So a wheel's copy comes before the
/// system's, which might be too old for a JAX or PyTorch that is imported
/// later.
Fault cuda::openLibrary(const char *name, int number, int driverVersion,
                        void *&library) {
  std::string stem = std::string("lib") + name + ".so.";
  std::vector<std::string> files{stem + std::to_string(number)};
  if (driverVersion >= 13000)
    files.insert(files.begin(), stem + std::to_string(number + 1));
  // What is wrong with a file that is there says more than a failed search.
  std::string refusal, search;
  auto openIn = [&](const std::vector<fs::path> &folders,
                    int mode = 0) -> void * {
    for (const std::string &file : files)
      for (const fs::path &folder : folders) {
        fs::path path = folder / file;
        if (void *found = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL | mode))
          return found;
        const char *cause = dlerror();
        std::error_code ignored;
        if (!cause || mode == RTLD_NOLOAD)
          continue;
        if (folder.empty())
          search += (search.empty() ? "" : "; ") + std::string(cause);
        else if (refusal.empty() && fs::exists(path, ignored))
          refusal = cause;
      }
    return nullptr;
  };
  auto openUnder = [&](const Folders &toolkits) {
    std::vector<fs::path> folders;
    for (const std::string &toolkit : toolkits)
      for (const char *folder : {"lib64", "lib"})
        folders.push_back(fs::path(toolkit) / folder);
    return openIn(folders);
  };
  library = openIn({""}, RTLD_NOLOAD);
  library = library ? library : openUnder(getWheelFolders());
  library = library ? library : openUnder(getNamedFolders());
  library = library ? library : openIn({""});
  library = library ? library : openUnder(getToolkitFolders());
  if (library)
    return {};
  return DeviceError{refusal.empty() ? search : refusal};
}
