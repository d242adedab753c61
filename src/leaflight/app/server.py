"""Starting the app: one socket on the loopback address, the screens, and the guard around them."""

import os
import socket
import webbrowser
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from nicegui import app, run, ui

from leaflight._utils.errors import LeaflightError
from leaflight._utils.events import log
from leaflight._utils.run import Run
from leaflight.app.guard import Guard
from leaflight.app.jobs import import_shared_libraries, stop_every_job
from leaflight.app.project import Project
from leaflight.app.screens import SCREENS, Screen
from leaflight.app.starts import Start
from leaflight.app.tiles import tile_routes
from leaflight.app.transfers import transfer_routes
from leaflight.app.widgets.frame import frame
from leaflight.app.wording import as_field, as_problem
from leaflight.app.workspace import Workspace

_STATIC = Path(__file__).parent / "static"
_PATIENCE_S = 120  # for a page or a browser that is slow, as when a fit takes every core


def serve(project: Project, start: Start, port: int = 0, open_browser: bool = True) -> None:
    """Serve a project until Quit or Ctrl-C. Print the address as soon as it can be opened."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise LeaflightError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another.",
            code="port-unusable",
            option="port",
        ) from None
    workspace = Workspace(project)
    guard = Guard(_site(workspace), listener.getsockname()[1])
    config = uvicorn.Config(
        guard,
        log_level="error",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
        ws_per_message_deflate=False,  # within one computer, compressing only takes time
    )
    start.announce(guard.address)
    print(guard.address, flush=True)
    log.info("leaflight is open on %s. Leave this window open; Quit or Ctrl-C stops it.", project.folder)
    if open_browser:
        app.on_startup(partial(run.io_bound, webbrowser.open, guard.address))
    app.on_shutdown(stop_every_job)
    with Run(word_option=as_field), suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _site(workspace: Workspace) -> FastAPI:
    site = FastAPI(openapi_url=None)
    site.include_router(transfer_routes(workspace))
    site.include_router(tile_routes)
    app.add_static_files("/static", _STATIC, max_cache_age=0)
    for screen in SCREENS:
        _add_page(screen, workspace)
    ui.run_with(
        site,
        title="leaflight",
        favicon=_STATIC / "leaf.svg",
        language="en-US",
        tailwind=False,
        reconnect_timeout=_PATIENCE_S,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return site


def _add_page(screen: Screen, workspace: Workspace) -> None:
    @ui.page(screen.path, title=f"{screen.title} · leaflight", response_timeout=_PATIENCE_S)
    async def page() -> None:
        # A screen's libraries load on its first visit, and meanwhile other pages go on working.
        if screen != SCREENS[0]:  # the first screen shows sooner without them
            await run.io_bound(import_shared_libraries)
        module = await run.io_bound(import_module, f"leaflight.app.screens.{screen.module}")
        ui.on_exception(lambda error: ui.notify(str(as_problem(error)), type="negative", multi_line=True))
        if module is not None:  # it is None when the app is closing
            with frame(workspace, screen):
                module.show(workspace)
