# blockscope-cli
