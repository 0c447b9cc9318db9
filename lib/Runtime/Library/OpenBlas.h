//===- OpenBlas.h - Fortran routines, loaded on first use -----------------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_OPENBLAS_H
#define TENSOROPT_RUNTIME_LIBRARY_OPENBLAS_H

#include "Runtime/Library/Matrix.h"

#include <type_traits>

namespace tensor_opt::runtime {

/// A BLAS or LAPACK routine for one element type.
class Routine {
public:
  /// Throws if OpenBLAS cannot be loaded. Complex types use `complexName` where
  /// one is given. The names are string literals.
  Routine(Element element, const char *name, const char *complexName = nullptr);

  /// Passes everything by address, as Fortran expects. A matrix is its data.
  template <typename... Args>
  void operator()(Args &&...args) const {
    // The lengths of the character arguments, of which there are at most four,
    // follow all the others.
    using Function =
        void (*)(decltype(addressOf(args))..., size_t, size_t, size_t, size_t);
    Turn turn;
    reinterpret_cast<Function>(symbol)(addressOf(args)..., 1, 1, 1, 1);
  }

private:
  /// Waits until OpenBLAS has room for one more caller, and holds that room.
  struct Turn {
    Turn();
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn();
  };

  static const void *addressOf(const Matrix &matrix) { return matrix.data(); }
  static const void *addressOf(const void *pointer) { return pointer; }
  template <typename T>
    requires std::is_same_v<T, int> || std::is_same_v<T, char>
  static const void *addressOf(const T &value) {
    return &value;
  }

  void *symbol;
};

/// Calls `body(work, size)` with a size of -1, to which LAPACK answers with the
/// size that it wants, and then with such a workspace.
template <typename Body>
void withWorkspace(Element element, const Body &body) {
  Matrix query(element, 1);
  body(query, -1);
  Matrix work(element, query.readSize());
  body(work, work.rows);
}

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_LIBRARY_OPENBLAS_H
