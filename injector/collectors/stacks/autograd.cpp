#include "injector/collectors/stacks/autograd.h"

#include "injector/collectors/stacks/memory.h"
#include "injector/driver.h"

namespace gprof_lite::injector::stacks {
namespace {

// get_current_node() returns a std::shared_ptr, or in later releases a c10::intrusive_ptr, which
// leaves the second word alone. The destructor makes this one be returned through memory too.
struct NodePointer {
  Address node;
  Address owners;
  ~NodePointer() {}  // NOLINT(modernize-use-equals-default)
};

// In torch::autograd::Node, from its sequence_nr_, which follows the base class.
constexpr Address kThreadIdOffset = 24;
constexpr Address kUnwritten = 1;

}  // namespace

void Autograd::find() {
  void* torch = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  if (torch == nullptr) return;
  thread_id_ = Symbol{dlsym(torch, "_ZN2at14RecordFunction15currentThreadIdEv")};
  current_pass_ = Symbol{dlsym(torch, "_ZN5torch8autograd25get_current_graph_task_idEv")};
  current_node_ = dlsym(torch, "_ZN5torch8autograd16get_current_nodeEv");
  if (thread_id_ != nullptr && current_pass_ != nullptr && current_node_ != nullptr)
    next_number_ = Symbol{dlsym(torch, "_ZN2at15sequence_number4peekEv")};
}

std::optional<Autograd::Node> Autograd::current_node() {
  const int pass = current_pass_();
  if (pass < 0) return std::nullopt;
  alignas(NodePointer) std::array<Address, 2> words{};
  const auto word = [](Address at)->volatile Address& {
    return *static_cast<volatile Address*>(to_pointer(at));
  };
  word(to_address(&words[1])) = kUnwritten;
  new (words.data()) NodePointer(reinterpret_cast<NodePointer (*)()>(current_node_)());
  const Address node = word(to_address(words.data()));
  const Address owners = word(to_address(&words[1]));
  if (node == 0) return std::nullopt;
  // Both count their references in the word after a virtual table's. The engine holds another, so
  // ours is never the last.
  const bool is_shared = owners != kUnwritten;
  __atomic_sub_fetch(static_cast<int*>(to_pointer((is_shared ? owners : node) + sizeof(Address))),
                     1, __ATOMIC_ACQ_REL);
  const Address number = node + (is_shared ? 24 : 16);
  // The Itanium ABI puts the class's type_info before its virtual table.
  const Address name = word(word(word(node) - sizeof(Address)) + sizeof(Address));
  return Node{static_cast<const char*>(to_pointer(name)), word(number),
              word(number + kThreadIdOffset), pass};
}

}  // namespace gprof_lite::injector::stacks
