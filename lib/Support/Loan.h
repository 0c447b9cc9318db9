//===- Loan.h - Reusing what is slow to set up ----------------------------===//

#ifndef TENSOROPT_SUPPORT_LOAN_H
#define TENSOROPT_SUPPORT_LOAN_H

#include <memory>
#include <mutex>
#include <vector>

namespace mlir::topt {

/// Sole use of a `T`, which an earlier loan left behind if there is one.
template <typename T>
class Loan {
public:
  template <typename Create>
  explicit Loan(Create create) {
    if (auto lock = getIdle().tryLock(); lock && !getIdle().items.empty()) {
      item = std::move(getIdle().items.back());
      getIdle().items.pop_back();
    }
    if (!item)
      item = create();
  }

  Loan(const Loan &) = delete;
  Loan &operator=(const Loan &) = delete;

  ~Loan() {
    if (auto lock = getIdle().tryLock(); lock && reusable)
      getIdle().items.push_back(std::move(item));
  }

  /// The item ends with this loan.
  void retire() { reusable = false; }

  T &operator*() const { return *item; }
  T *operator->() const { return item.get(); }

private:
  struct Idle {
    /// Nobody waits, since the holder may not have survived a fork.
    std::unique_lock<std::mutex> tryLock() { return {mutex, std::try_to_lock}; }

    std::mutex mutex;
    std::vector<std::unique_ptr<T>> items;
  };

  static Idle &getIdle() {
    // Never destroyed, as a thread may be compiling while the process exits.
    static auto *idle = new Idle;
    return *idle;
  }

  std::unique_ptr<T> item;
  bool reusable = true;
};

} // namespace mlir::topt

#endif // TENSOROPT_SUPPORT_LOAN_H
