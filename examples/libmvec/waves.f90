! A program that knows nothing of estrin. With glibc, its compiler calls libmvec from this loop:
!
!     gfortran -O3 -ffast-math -march=native waves.f90 -o waves
!     estrin compile --libmvec --accuracy fast -o libestrinvec.so
!     LD_PRELOAD=./libestrinvec.so ./waves
program waves
  implicit none
  integer, parameter :: n = 100000
  real(8) :: t(n)
  integer :: i

  t = [(i * 1d-4, i = 1, n)]
  print '(f0.6)', sum(exp(-t) * sin(20 * t) * tanh(t + 1)) / 100
end program
