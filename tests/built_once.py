"""What libraries build again for every session, client or command, though it never differs.

A real process pays for each once. The tests would pay thousands of times. None of it holds state.
"""

from functools import cache

import typer.main
from botocore import hooks
from botocore.client import ClientCreator
from botocore.handlers import BUILTIN_HANDLERS
from botocore.hooks import EventAliaser, HierarchicalEmitter


def install():
    typer.main.get_command = cache(typer.main.get_command)
    EventAliaser._alias_event_name = staticmethod(EventAliaser(HierarchicalEmitter())._alias_event_name)
    _once_for_each_service()
    _once_for_each_handler()


def _once_for_each_handler():
    """Every session inspects the signatures of botocore's own handlers."""
    inspect_it = hooks.accepts_kwargs
    known = {id(handler): inspect_it(handler) for _, handler, *_ in BUILTIN_HANDLERS}
    hooks.accepts_kwargs = lambda handler: known.get(id(handler)) or inspect_it(handler)


def _once_for_each_service():
    """The API's model, and the methods of a client. Each client still gets a class of its own."""
    load_model, create_methods = ClientCreator._load_service_model, ClientCreator._create_methods
    models, methods = {}, {}

    def model_of(creator, service, api_version=None):
        if (service, api_version) not in models:
            models[service, api_version] = load_model(creator, service, api_version)
        return models[service, api_version]

    def methods_of(creator, model):
        if model not in methods:
            methods[model] = create_methods(creator, model)
        return dict(methods[model])

    ClientCreator._load_service_model, ClientCreator._create_methods = model_of, methods_of
