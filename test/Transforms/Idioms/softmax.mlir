// RUN: tensor-opt %s --topt-use-known-elements | FileCheck %s

!k = tensor<i32>
!f = tensor<f32>
!v = tensor<128xf32>
!m = tensor<128x128xf32>
!b = tensor<128x128xi1>

// The maximum then reads only a band, whose limit a guard sets.
// CHECK-LABEL: @negated_gap
// CHECK: topt_structure.terms {{.*}} highs(
func.func @negated_gap(%s: !m) -> !m {
  %all = topt.constant dense<-1> : !k
  %none = topt.constant dense<0> : !k
  %true = topt.constant dense<true> : !b
  %low = topt.constant dense<-1.0e9> : !m
  %lowest = topt.constant dense<0xFF800000> : !f
  %mask = topt.band_part %true, %all, %none : (!b, !k, !k) -> !b
  %x = topt.select %mask, %s, %low : (!b, !m, !m) -> !m
  %max = topt.reduce %x inits(%lowest) dimensions = [1] : (!m, !f) -> !v combiner(%p: !f, %q: !f) {
    %larger = topt.max %p, %q : !f
    topt.yield %larger : !f
  }
  %spread = topt.broadcast %max dimensions = [0] : (!v) -> !m
  %gap = topt.sub %spread, %x : !m
  %shifted = topt.neg %gap : !m
  %weights = topt.exp %shifted : !m
  return %weights : !m
}

// CHECK-LABEL: @maximum_of_another_row
// CHECK-NOT: topt_structure.terms
func.func @maximum_of_another_row(%s: !m) -> !m {
  %all = topt.constant dense<-1> : !k
  %none = topt.constant dense<0> : !k
  %true = topt.constant dense<true> : !b
  %low = topt.constant dense<-1.0e9> : !m
  %lowest = topt.constant dense<0xFF800000> : !f
  %mask = topt.band_part %true, %all, %none : (!b, !k, !k) -> !b
  %x = topt.select %mask, %s, %low : (!b, !m, !m) -> !m
  %max = topt.reduce %x inits(%lowest) dimensions = [1] : (!m, !f) -> !v combiner(%p: !f, %q: !f) {
    %larger = topt.max %p, %q : !f
    topt.yield %larger : !f
  }
  %spread = topt.broadcast %max dimensions = [1] : (!v) -> !m
  %gap = topt.sub %spread, %x : !m
  %shifted = topt.neg %gap : !m
  %weights = topt.exp %shifted : !m
  return %weights : !m
}
