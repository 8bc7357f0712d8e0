#include <dlfcn.h>
#include <glob.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "injector/session/cupti_search.h"

namespace gprof_lite::injector {
namespace {

using Paths = std::vector<std::string>;

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// What matches `pattern` below `folder`, in descending order, which mostly puts new versions first.
Paths matches(std::string_view folder, const char* pattern) {
  std::string literal;
  for (const char letter : folder) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) literal += '\\';
    literal += letter;
  }
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  if (glob((literal + pattern).c_str(), 0, nullptr, &found) != 0) return {};
  Paths paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::reverse(paths);
  return paths;
}

// The absolute paths in a variable that lists them as PATH does.
Paths paths_in(const char* variable) {
  const char* value = std::getenv(variable);
  Paths paths;
  for (std::string_view rest = value != nullptr ? value : ""; !rest.empty();) {
    std::string path(rest.substr(0, rest.find(':')));
    rest.remove_prefix(std::min(path.size() + 1, rest.size()));
    path.erase(path.find_last_not_of('/') + 1);
    if (path.starts_with('/')) paths.push_back(std::move(path));
  }
  return paths;
}

bool is_this_program(const char* path) {
  struct stat named{};
  struct stat running{};
  return stat(path, &named) == 0 && stat("/proc/self/exe", &running) == 0 &&
         named.st_dev == running.st_dev && named.st_ino == running.st_ino;
}

// The prefix of this process, if it is a Python. A virtual environment's interpreter is a link, so
// only the name by which it was started tells: the file that was executed or, for a script,
// argv[0].
Paths own_python() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* executed = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  for (const char* name : {executed, static_cast<const char*>(program_invocation_name)}) {
    if (name == nullptr || !is_this_program(name)) continue;
    const std::string path =
        std::string_view(name).starts_with('/') ? name : std::string("./") + name;
    const std::unique_ptr<char, decltype(&std::free)> folder(
        realpath(parent_of(path).c_str(), nullptr), std::free);
    if (folder && path.compare(path.rfind('/'), 7, "/python") == 0 &&
        std::string_view(folder.get()).ends_with("/bin")) {
      return {parent_of(folder.get())};
    }
  }
  return {};
}

// The prefix that gprof-lite is installed in.
Paths own_installation() {
  Dl_info file{};
  if (dladdr(reinterpret_cast<void*>(&cupti_folders), &file) == 0) return {};
  const std::string folder = parent_of(file.dli_fname);
  for (const std::string_view below : {"/lib", "/libexec/gprof-lite"}) {
    if (folder.starts_with('/') && folder.ends_with(below)) {
      return {folder.substr(0, folder.size() - below.size())};
    }
  }
  return {};
}

class FolderList {
 public:
  void add(std::string folder) {
    if (std::ranges::count(folders_, folder) == 0) folders_.push_back(std::move(folder));
  }

  void add_toolkit(const std::string& root) {
    for (const char* folder : {"/lib64/", "/lib/", "/extras/CUPTI/lib64/"}) add(root + folder);
  }

  // NVIDIA's wheels use nvidia/cuda_cupti for CUDA 12 and nvidia/cu13 for 13.
  void add_wheels(const std::string& packages) {
    for (const std::string& library : matches(packages, "/nvidia/cu*/lib/libcupti.so.*")) {
      add(parent_of(library) + '/');
    }
  }

  // A virtual environment, one of conda's, /usr or ~/.local.
  void add_environment(const std::string& prefix) {
    for (const std::string& packages : matches(prefix, "/lib*/python3*/*-packages")) {
      add_wheels(packages);
    }
    if (exists(prefix + "/conda-meta")) add(prefix + "/lib/");
  }

  void add_python_path() {
    for (const std::string& packages : paths_in("PYTHONPATH")) add_wheels(packages);
  }

  void add_user_site() {
    for (const std::string& home : paths_in("HOME")) add_environment(home + "/.local");
  }

  Paths take() { return std::move(folders_); }

 private:
  Paths folders_;
};

}  // namespace

Paths cupti_folders() {
  FolderList list;
  // A framework that is imported later gets the copy that we load, so we prefer its own copy.
  for (const std::string& prefix : own_python()) {
    list.add_python_path();
    if (prefix == "/usr") list.add_environment("/usr/local");
    list.add_environment(prefix);
    // Python looks here first, but these packages may belong to another Python.
    if (!exists(prefix + "/pyvenv.cfg")) list.add_user_site();
  }

  list.add("");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    for (const std::string& root : paths_in(variable)) list.add_toolkit(root);
  }
  if (*GPROF_LITE_BUILD_CUPTI_DIR != '\0') list.add(GPROF_LITE_BUILD_CUPTI_DIR "/");
  list.add_toolkit("/usr/local/cuda");
  list.add_toolkit("/opt/cuda");
  for (const std::string& root : matches("/usr/local", "/cuda-*")) list.add_toolkit(root);

  for (const std::string& prefix : own_installation()) {
    list.add_environment(prefix);
    list.add_wheels(prefix);  // after pip install --target
  }
  list.add_python_path();
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    for (const std::string& prefix : paths_in(variable)) list.add_environment(prefix);
  }
  for (const std::string& folder : paths_in("PATH")) {
    if (!folder.ends_with("/bin")) continue;
    list.add_environment(parent_of(folder));
    list.add_toolkit(parent_of(folder));
  }
  list.add_user_site();
  return list.take();
}

}  // namespace gprof_lite::injector
