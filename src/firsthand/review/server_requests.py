"""What every route needs: the request's own workspace, its checked input, and short errors."""

import sqlite3
from typing import TypeVar

from flask import Response, current_app, g, jsonify, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException

from firsthand.schemas import FirsthandError
from firsthand.workspace import Workspace

Input = TypeVar("Input", bound=BaseModel)


def workspace() -> Workspace:
    """This request's workspace. It has a connection of its own, which ends with the request."""
    if "workspace" not in g:
        g.workspace = Workspace(current_app.config["WORKSPACE"])
    opened: Workspace = g.workspace
    return opened


def close_workspace(_error: BaseException | None) -> None:
    if opened := g.pop("workspace", None):
        opened.close()


def abandoned() -> bool:
    """Whether the request's tab has closed, or the server has stopped."""
    return bool(request.environ.get("waitress.client_disconnected", bool)())


def posted(model: type[Input]) -> Input:
    """The request's JSON body.

    Args:
        model: The fields that it must have.
    """
    if not request.is_json:
        raise FirsthandError("Send the body as application/json.")
    return model.model_validate_json(request.get_data())


def queried(model: type[Input]) -> Input:
    """The request's query. An empty value counts as none.

    Args:
        model: The fields that it must have.
    """
    return model.model_validate({name: value for name, value in request.args.items() if value})


def error_response(error: Exception) -> tuple[Response, int]:
    """A message for the page. A bug's trace goes to the terminal only.

    Args:
        error: What a route raised.
    """
    if isinstance(error, HTTPException):
        message, status = error.description, error.code or 500
    elif isinstance(error, FirsthandError):
        message, status = str(error), 400
    elif isinstance(error, ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:80] or "the request"
        message, status = f"{place}: {first['msg']}.", 400
    elif isinstance(error, OSError | sqlite3.OperationalError):
        cause = getattr(error, "strerror", None) or error
        message, status = f"{cause}. Check the workspace's permissions and the free space.", 500
    else:
        current_app.logger.error("Failed to answer %s", request.endpoint, exc_info=error)
        message, status = "Something went wrong. The terminal that runs review says what.", 500
    return jsonify(error=message), status
