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

Folders cuda::getToolkitFolders() {
  Folders folders;
  for (const char *variable : {"CUDA_HOME", "CUDA_PATH"})
    if (const char *folder = std::getenv(variable))
      folders.emplace_back(folder);
  for (std::string &wheel : getWheelFolders())
    folders.push_back(std::move(wheel));
  folders.insert(folders.end(),
                 {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda"});
  return folders;
}

/// A process has one library of each name. So a wheel's copy comes before the
/// system's, which might be too old for a JAX or PyTorch that is imported
/// later.
static void *openFile(const std::string &file) {
  constexpr int kMode = RTLD_LAZY | RTLD_LOCAL;
  if (void *loaded = dlopen(file.c_str(), kMode | RTLD_NOLOAD))
    return loaded;
  Folders paths;
  for (const std::string &wheel : getWheelFolders())
    paths.push_back(fs::path(wheel) / "lib" / file);
  paths.push_back(file);
  for (const std::string &toolkit : cuda::getToolkitFolders())
    paths.push_back(fs::path(toolkit) / "lib64" / file);
  for (const std::string &path : paths)
    if (void *library = dlopen(path.c_str(), kMode))
      return library;
  return nullptr;
}

void *cuda::openLibrary(const char *name, int number, int driverVersion) {
  std::string stem = std::string("lib") + name + ".so.";
  void *library = driverVersion >= 13000
                      ? openFile(stem + std::to_string(number + 1))
                      : nullptr;
  return library ? library : openFile(stem + std::to_string(number));
}
