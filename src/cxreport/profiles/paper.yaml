# Each paper's own settings. It needs a GPU.
{}
