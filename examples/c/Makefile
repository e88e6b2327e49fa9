# make && ./main
#
# On amd64, `make ESTRINFLAGS='--cpu dispatch'` gives a program for every processor.

main: main.o kernels.o
main.o: kernels.h

kernels.o kernels.h: kernels.formula
	estrin compile $< $(ESTRINFLAGS) -o $@
