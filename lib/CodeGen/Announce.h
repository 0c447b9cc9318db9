//===- Announce.h - Telling gdb and perf of the JIT's code ----------------===//

#ifndef TENSOROPT_CODEGEN_ANNOUNCE_H
#define TENSOROPT_CODEGEN_ANNOUNCE_H

namespace llvm::orc {
class ObjectLinkingLayer;
} // namespace llvm::orc

namespace mlir::topt {

/// Has `layer` describe what it links to gdb and, if JITDUMPDIR is set, to
/// perf.
void announceLinkedCode(llvm::orc::ObjectLinkingLayer &layer);

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_ANNOUNCE_H
