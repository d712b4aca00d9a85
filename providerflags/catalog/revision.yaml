revision: 1
