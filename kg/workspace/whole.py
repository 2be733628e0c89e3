"""The workspace with every operation."""

from kg.workspace.architecture import ArchitectureQuestions
from kg.workspace.asking import Asking
from kg.workspace.changes import ChangeOperations
from kg.workspace.code import CodeQuestions
from kg.workspace.context import ContextQuestions
from kg.workspace.cypher import CypherQuestions
from kg.workspace.design import DesignQuestions
from kg.workspace.documents import DocumentImports
from kg.workspace.editing import EditOperations
from kg.workspace.evaluation import EvaluationQuestions
from kg.workspace.facts import FactQuestions
from kg.workspace.files import FileOperations
from kg.workspace.graph import GraphQuestions
from kg.workspace.problems import ProblemOperations
from kg.workspace.providers import ProviderOperations
from kg.workspace.reconciliation import ReconciliationOperations
from kg.workspace.refactoring import RefactorOperations
from kg.workspace.screening import Screening
from kg.workspace.search import SearchQuestions
from kg.workspace.semantic import SemanticOperations
from kg.workspace.team import TeamQuestions
from kg.workspace.watching import Watching


class Workspace(
    CodeQuestions,
    ContextQuestions,
    DesignQuestions,
    SearchQuestions,
    EvaluationQuestions,
    FactQuestions,
    DocumentImports,
    GraphQuestions,
    Asking,
    ArchitectureQuestions,
    CypherQuestions,
    TeamQuestions,
    ProblemOperations,
    ChangeOperations,
    EditOperations,
    RefactorOperations,
    FileOperations,
    SemanticOperations,
    ReconciliationOperations,
    Watching,
    ProviderOperations,
    Screening,
):
    """A work tree and its revisions. Every answer reflects the files on disk when it was asked.

    Threads may share one; they take turns.
    """
