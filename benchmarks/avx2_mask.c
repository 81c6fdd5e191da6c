// Preloaded into a process, this hides AVX-512, VNNI and AMX from its CPUID instructions.
// Linux makes each of them fault, and the handler answers in their place.
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void answer(int number, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (info->si_code != SI_KERNEL || memcmp((void *)registers[REG_RIP], "\x0f\xa2", 2)) {
        signal(number, SIG_DFL);  // a real fault, which now ends the process
        return;
    }
    unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX], a, b, c, d;
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    __cpuid_count(leaf, subleaf, a, b, c, d);
    syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    if (leaf == 7 && subleaf == 0) {
        b &= ~0xdc230000;  // AVX-512 F, DQ, IFMA, PF, ER, CD, BW, VL
        c &= ~0x00005842;  // AVX-512 VBMI, VBMI2, VNNI, BITALG, VPOPCNTDQ
        d &= ~0x03c0010c;  // AVX-512 4VNNIW, 4FMAPS, VP2INTERSECT, FP16; AMX
    } else if (leaf == 7 && subleaf == 1) {
        a = d = 0;  // AVX-VNNI, bf16 and their successors
    }
    registers[REG_RAX] = a, registers[REG_RBX] = b, registers[REG_RCX] = c, registers[REG_RDX] = d;
    registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start(void) {
    struct sigaction action = {.sa_sigaction = answer, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0)) {
        perror("this CPU or kernel cannot hide instructions");
        _exit(1);
    }
}
