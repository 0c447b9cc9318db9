// RUN: tensor-opt %s --topt-gpu-lower-host --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-NOT:   memref.global
// CHECK-LABEL: func.func @main(%arg0: memref<4xi32>, %arg1: memref<4xi32>, %arg2: memref<64xi8>, %arg3: memref<4xi32>)
// CHECK-SAME:    topt.device_constants = [dense<[1, 2, 3, 4]>
// CHECK:         %[[VIEW:.*]] = memref.view %arg2
// CHECK:         "topt_gpu_copy"(%arg3, %[[VIEW]]) [16]
// CHECK:         "topt_gpu_read"(%arg0, %[[CELL:.*]], %{{.*}}) [4]
// CHECK:         %[[SCALAR:.*]] = memref.load %[[CELL]]
// CHECK:         memref.store %[[SCALAR]], %[[ARGUMENT:.*]][
// CHECK:         "topt_gpu_launch"(%[[VIEW]], %[[ARGUMENT]]) [0, 1, 32, 2, 0, 4]
// CHECK:         scf.execute_region
// CHECK:           "topt_gpu_download"(%[[VIEW]], %[[IN:.*]]) [16]
// CHECK-NOT:       download
// CHECK:           "topt_fft"(%[[IN]], %[[OUT:.*]]) []
// CHECK-NEXT:      "topt_gpu_upload"(%[[OUT]], %arg1) [16]
// CHECK:         }
// CHECK-NEXT:    "topt_gpu_multiply"(%arg0, %arg0, %arg1)
module attributes {gpu.container_module} {
  memref.global "private" constant @weights : memref<4xi32> = dense<[1, 2, 3, 4]>
  func.func @main(%x: memref<4xi32>, %y: memref<4xi32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %arena = memref.alloc() : memref<64xi8>
    %t = memref.view %arena[%c0][] : memref<64xi8> to memref<4xi32>
    %w = memref.get_global @weights : memref<4xi32>
    memref.copy %w, %t : memref<4xi32> to memref<4xi32>
    %n = memref.load %x[%c1] : memref<4xi32>
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%t : memref<4xi32>, %n : i32)
    topt_kernel.library_call "topt_fft"(%t, %y) [] {output_count = 1}
        : (memref<4xi32>, memref<4xi32>) -> ()
    topt_kernel.library_call "topt_gpu_multiply"(%x, %x, %y) []
        : (memref<4xi32>, memref<4xi32>, memref<4xi32>) -> ()
    return
  }
  gpu.module @kernels {
    gpu.func @k(%t: memref<4xi32>, %n: i32) kernel { gpu.return }
  }
}

// -----

func.func @stores(%x: memref<4xi32>, %value: i32, %i: index) {
  // expected-error @+1 {{cannot run on the host of a GPU}}
  memref.store %value, %x[%i] : memref<4xi32>
  return
}
