// A boot ROM for Bochs: enters long mode, enables AVX-512, calls run_all on the arena at the
// address ARENA, and stops in the debugger.
        .section .rom, "ax"
        .code16
rom:    lgdtl %cs:gdtr - rom
        movl $0x2003, 0x1000            // identity map of one 1 GiB page
        movl $0x83, 0x2000
        mov $0x1000, %eax;     mov %eax, %cr3
        mov $0x40620, %eax;    mov %eax, %cr4   // PAE, OSFXSR, OSXMMEXCPT, OSXSAVE
        mov $0xc0000080, %ecx; mov $0x100, %eax; xor %edx, %edx; wrmsr
        mov $0x80000023, %eax; mov %eax, %cr0
        ljmpl $8, $long
        .code64
long:   xor %ecx, %ecx; mov $0xe7, %eax; xsetbv // XCR0: SSE, AVX and AVX-512 state
        mov $0x90000, %esp
        mov $(ARENA), %edi
        call run_all
        xchg %bx, %bx                   // magic breakpoint
        .balign 8
gdt:    .quad 0, 0x00209b0000000000
gdtr:   .word 15
        .long gdt
        .org 0xfff0                     // reset vector
        .code16
        ljmp $0xf000, $0
        .org 0x10000
