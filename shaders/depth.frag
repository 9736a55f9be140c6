// The shadow pass writes depth alone.

void main() {}
