"""The collection's logic on the controller. docs/architecture.md says what each folder is for."""
