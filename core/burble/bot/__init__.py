"""The running bot: queues, handlers, commands, and the interfaces for plugins and adapters."""
