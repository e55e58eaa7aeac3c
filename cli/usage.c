#include "options.h"

static const char *const pages[COMMANDS] = {
    [NO_COMMAND] = "Usage: weft COMMAND [MATRIX] [OPTIONS]\n"
                   "Sparse products and solves on the CPU or a GPU.\n\n"
                   "  devices        list the devices, and why a target has none\n"
                   "  spmv MATRIX    compute and time y = A x\n"
                   "  solve MATRIX   solve A x = b\n"
                   "  lstsq MATRIX   minimise |b - A x|, for A of any shape and rank\n"
                   "  eig MATRIX     find a few eigenvalues of a symmetric or Hermitian A\n"
                   "  info MATRIX    show the structure, and the layout chosen for it\n"
                   "  algebra ...    add, multiply or transpose matrices, or form R A P\n"
                   "  compile SOURCE build a kernel module ahead of time\n"
                   "  check          run the conformance suite on a device\n\n"
                   "  --version      print the version\n"
                   "  -h, --help     after a command, list its options\n",
    [DEVICES] = "Usage: weft devices [--json]\n"
                "List each device, and why a target has none.\n",
    [SPMV] = "Usage: weft spmv MATRIX [OPTIONS]\n"
             "Compute and time y = A x.\n\n"
             "  --x FILE           x, as a list, CSV, or a form like MATRIX's (default: all ones)\n"
             "  --transpose        multiply by the transpose of A\n"
             "  --repeat N         report the median time of N warm products (default: 9)\n"
             "  -o, --output FILE  write y as a Matrix Market array; - is standard output\n",
    [SOLVE] =
        "Usage: weft solve MATRIX [OPTIONS]\n"
        "Solve A x = b from x = 0, until |b - A x| <= tol |b|, also with the rows equilibrated.\n\n"
        "  --rhs FILE         b, as a list, CSV, or a form like MATRIX's (default: A ones)\n"
        "                     An array's columns are several right-hand sides.\n"
        "  --method NAME      auto (the default), direct, cg, minres, cocg, bicgstab or gmres\n"
        "  --tol NUMBER       a bound on the residual (default: 1e-8, or 1e-4 with\n"
        "                     --type f32, and on until the error of x is small)\n"
        "  --max-iters N      the most iterations (default: 10 times the rows, or more)\n"
        "  --restart N        the steps in a cycle of GMRES (default: 30)\n"
        "  --plot FILE.svg    draw the residual at each iteration\n"
        "  -o, --output FILE  write x as a Matrix Market array; - is standard output\n",
    [LSTSQ] = "Usage: weft lstsq MATRIX [OPTIONS]\n"
              "Find the x that minimises |b - A x|, and the shortest where many do, by LSMR.\n\n"
              "  --rhs FILE         b, as a list, CSV, or a form like MATRIX's (default: A ones)\n"
              "  --damp NUMBER      d, to minimise |b - A x|^2 + d^2 |x|^2 (default: 0)\n"
              "  --tol NUMBER       end at |r| <= tol |b| or |A'r| <= tol |A| |r|, for the\n"
              "                     residual r (default: as far as rounding allows)\n"
              "  --max-iters N      the most iterations (default: it grows with the matrix)\n"
              "  -o, --output FILE  write x as a Matrix Market array; - is standard output\n",
    [EIG] = "Usage: weft eig MATRIX [OPTIONS]\n"
            "Find the smallest solutions of A x = lambda B x for a Hermitian A, by LOBPCG.\n\n"
            "  --count K          how many (default: 6)\n"
            "  --largest          the largest instead; they are listed rising too\n"
            "  --mass MATRIX      B, Hermitian and positive definite (default: the identity)\n"
            "  --tol NUMBER       end at |A x - lambda B x| <= tol |lambda B x| (default: 1e-6,\n"
            "                     or 1e-3 with --type f32, and a small backward error)\n"
            "  --max-iters N      the most iterations (default: as long as they gain)\n"
            "  --precond NAME     auto (the default), none, jacobi, amg or ic\n"
            "  --coordinates FILE the nodes' points, for multigrid on elasticity\n"
            "  -o, --output FILE  write the eigenvectors as the columns of a Matrix Market\n"
            "                     array; - is standard output\n",
    [INFO] = "Usage: weft info MATRIX [OPTIONS]\n"
             "Show the structure, and the layout chosen for it.\n\n"
             "  --plot FILE.svg    draw the pattern, or with the layout channels their slots\n",
    [ALGEBRA] = "Usage: weft algebra OPERATION MATRIX... [OPTIONS]\n"
                "Make a sparse matrix from others, in f64.\n\n"
                "  add A B            alpha A + beta B\n"
                "  multiply A B       A B\n"
                "  galerkin R A P     R A P\n"
                "  transpose A        the transpose of A\n\n"
                "  -o, --output FILE  write the result as Matrix Market; - is standard output\n"
                "  --alpha NUMBER     for add (default: 1)\n"
                "  --beta NUMBER      for add (default: 1)\n"
                "  --device NAME      auto (the default), or a name from weft devices\n"
                "  --json             print the report as one JSON object\n",
    [COMPILE] =
        "Usage: weft compile SOURCE -o FILE [--device NAME]\n"
        "Build portable kernel source (- is standard input) for weft_module_load.\n\n"
        "  -o, --output FILE  write the module; - is standard output\n"
        "  --device NAME      auto (the default), host, cuda[:N], opencl[:N] or emu. With\n"
        "                     no NVIDIA GPU, name its model in WEFT_CUDA_ARCH, such as sm_90\n",
    [CHECK] = "Usage: weft check [OPTIONS]\n"
              "Run the conformance suite on a device. Exits with 1 when a rule breaks.\n\n"
              "  --device NAME      auto (the default), or a name from weft devices\n"
              "  --only PATTERN     run the rules whose names match, such as 'events.*'\n"
              "  --list             print the rules, and run none\n"
              "  --timeout N        the seconds after which a rule has hung (default: 120)\n"
              "  --json             print the report as one JSON object\n",
};

static void print_preconditioners(FILE *to) {
    fputs("  --precond NAME     ", to);
    for (int k = 0; weft_precond_name(k); k++)
        fprintf(to, k ? ", %s" : "%s (the default)", weft_precond_name(k));
    fputs(". auto starts with\n"
          "                     jacobi, and changes to another where that pays\n"
          "  --coordinates FILE the nodes' points, for multigrid on elasticity: a Matrix\n"
          "                     Market array, or a table with a point on each line\n"
          "  --fields FILE      for schur, a number for each row, which is highest for the\n"
          "                     constraints of a saddle point (default: it finds them)\n",
          to);
}

static void print_shared_options(FILE *to) {
    fputs("  --device NAME      auto (the default: WEFT_DEVICE, else the fastest), host,\n"
          "                     cuda[:N], opencl[:N] or emu\n"
          "  --type NAME        f64 (the default) or f32; of the parts, if a file is complex\n"
          "  --layout NAME      ",
          to);
    for (int k = 0; weft_layout_name(k); k++)
        fprintf(to, k ? ", %s" : "%s (the default)", weft_layout_name(k));
    fputs("\n  --json             print the report as one JSON object\n", to);
}

static void print_channel_options(FILE *to, command which) {
    fputs("\nWith the layout channels, on a device with pipes (host or emu):\n"
          "  --channels N       the memory channels that hold entries (default: 16)\n"
          "  --word-values N    the values in a word (default: those of 256 bits)\n"
          "  --latency N        the adder's cycles (default: 8)\n"
          "  --tile-rows N      the most rows of a row block (default: 4096)\n"
          "  --tile-cols N      the most columns of a partition (default: 4096)\n"
          "  --pipe-depth N     the elements that each pipe holds (default: 32)\n",
          to);
    if (which == SPMV || which == INFO)
        fputs("  --clock MHZ        the clock for the estimate of a product (default: 256)\n", to);
}

void print_usage(FILE *to, command which) {
    fputs(pages[which], to);
    if (which == DEVICES || which == COMPILE || which == CHECK)
        return;
    if (which == SOLVE)
        print_preconditioners(to);
    if (which != NO_COMMAND && which != ALGEBRA) {
        print_shared_options(to);
        print_channel_options(to, which);
    }
    fputs("\nMATRIX is poisson7:N, stencil27:N, fem3:N, mesh:N, uniform:S, rmat:S, or a file:\n"
          "Matrix Market, Harwell-Boeing, PETSc binary, .npz, .npy, .mat or triplets.\n"
          "It may be gzip; - is standard input; FILE:NAME chooses a variable.\n"
          "Exit status: 0 done, 1 failed, 2 wrong call, 3 not converged.\n",
          to);
}
